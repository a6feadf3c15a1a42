use rule step as fetch with:
    output:
        directory(wiring.output("fetch")),
    log:
        wiring.log("fetch"),
    localrule: True
    message:
        "Download {wildcards.step}"


use rule step as read with:
    output:
        directory(wiring.output("read")),
    log:
        wiring.log("read"),
    message:
        "Read {wildcards.step}"


use rule step as language_id with:
    output:
        directory(wiring.output("language_id")),
    log:
        wiring.log("language_id"),
    message:
        "Train language id for {wildcards.step}"


use rule step as clean with:
    output:
        directory(wiring.output("clean")),
    log:
        wiring.log("clean"),
    message:
        "Clean {wildcards.step}"


use rule step as gather with:
    output:
        directory(wiring.output("gather")),
    log:
        wiring.log("gather"),
    message:
        "Remove duplicates and held-out sentences from {wildcards.step}"


if wiring.text_is_small():

    localrules:
        read,
        language_id,
        clean,
        gather,
        subwords,
        binarise,
        merge,
