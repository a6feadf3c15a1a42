use rule step as train with:
    output:
        directory(wiring.output("train")),
    log:
        wiring.log("train"),
    message:
        "Train {wildcards.step}"


use rule step as package with:
    output:
        directory(wiring.output("package")),
    log:
        wiring.log("package"),
    message:
        "Make the model folder of {wildcards.step}"


if wiring.models_are_small():

    localrules:
        package,
