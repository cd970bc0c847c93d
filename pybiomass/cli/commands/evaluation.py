"""The commands that find how accurate mass models are."""

from pybiomass.cli import image_work, inputs, options
from pybiomass.cli.commands.masses import FIT_OPTIONS
from pybiomass.cli.definitions import Argument, Command, Switch
from pybiomass.cli.outputs import TABLE_OUTPUT

_HELD_OUT = inputs.table("held_out", "the output of 'cross-validate'")

COMMANDS = [
    Command(
        name="cross-validate",
        summary="predict each weighed animal without it",
        function="cross_validate",
        arguments=[
            inputs.ANY_TABLE,
            options.FOLDS,
            Argument("--leave-out", "leave out each value of this column in turn"),
            Switch("--identify", "identify each animal too, and estimate it as that taxon"),
            options.PER_FRAME,
            *FIT_OPTIONS,
        ],
        output=TABLE_OUTPUT,
        check=image_work.check_method_uses_images,
    ),
    Command(
        name="metrics",
        summary="score the output of cross-validate",
        function="metrics",
        arguments=[_HELD_OUT, options.GROUP_BY, options.DRAWS, options.SEED],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="compare-groups",
        summary="compare its true and predicted masses",
        function="compare_groups",
        arguments=[
            _HELD_OUT,
            options.GROUP_BY,
            Argument("--predicted-by", "the column of predicted groups, such as pred_taxon"),
            options.LEVEL,
            options.DRAWS,
            options.SEED,
        ],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="evaluate",
        summary="compare the standard models",
        function="evaluate",
        arguments=[
            inputs.SPECIMENS,
            inputs.OPTIONAL_FRAMES,
            Argument("--by", "the column of taxa"),
            options.FOLDS,
            options.SPLIT,
            options.SEED,
        ],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="learning-curve",
        summary="error against the number weighed",
        function="learning_curve",
        arguments=[
            inputs.ANY_TABLE,
            Argument("--sizes", "the numbers of weighed animals to try", type=int, several=True),
            options.REPEATS,
            options.PER_FRAME,
            *FIT_OPTIONS,
        ],
        output=TABLE_OUTPUT,
        check=image_work.check_method_uses_images,
    ),
]
