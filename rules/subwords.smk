use rule step as subwords with:
    output:
        directory(wiring.output("subwords")),
    log:
        wiring.log("subwords"),
    message:
        "Learn subwords for {wildcards.step}"


use rule step as binarise with:
    output:
        directory(wiring.output("binarise")),
    log:
        wiring.log("binarise"),
    message:
        "Encode {wildcards.step}"
