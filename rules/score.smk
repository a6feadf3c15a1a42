use rule step as test with:
    output:
        directory(wiring.output("test")),
    log:
        wiring.log("test"),
    message:
        "Translate the test set: {wildcards.step}"


use rule step as score with:
    output:
        directory(wiring.output("score")),
    log:
        wiring.log("score"),
    localrule: True
    message:
        "Score {wildcards.step}"
