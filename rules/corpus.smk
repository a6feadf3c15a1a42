use rule step as fetch with:
    output:
        directory(wiring.output("fetch")),
    log:
        wiring.log("fetch"),
    localrule: True
    message:
        "Download {wildcards.step}"


use rule step as crawl with:
    output:
        directory(wiring.output("crawl")),
    log:
        wiring.log("crawl"),
    localrule: True
    message:
        "Crawl {wildcards.step}"


use rule step as extract with:
    output:
        directory(wiring.output("extract")),
    log:
        wiring.log("extract"),
    message:
        "Extract the text of {wildcards.step}"


use rule step as align with:
    output:
        directory(wiring.output("align")),
    log:
        wiring.log("align"),
    message:
        "Find the pairs in {wildcards.step}"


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


use rule step as vary with:
    output:
        directory(wiring.output("vary")),
    log:
        wiring.log("vary"),
    message:
        "Vary {wildcards.step} as real input varies"


if wiring.text_is_small():

    localrules:
        extract,
        align,
        read,
        language_id,
        clean,
        gather,
        subwords,
        binarise,
        merge,
        vary,
        link,
