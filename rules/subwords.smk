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


use rule step as link with:
    output:
        directory(wiring.output("link")),
    log:
        wiring.log("link"),
    message:
        "Align the pieces of {wildcards.step}"


use rule step as vectors with:
    output:
        directory(wiring.output("vectors")),
    log:
        wiring.log("vectors"),
    message:
        "Learn static embeddings for {wildcards.step}"
