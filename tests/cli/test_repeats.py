from typer.main import get_command

from vistransfer.cli.app import app
from vistransfer.cli.repeats import Command


def test_every_command_checks_its_flags():
    commands = dict(get_command(app).commands)
    commands |= commands.pop("experiment").commands
    assert {type(command) for command in commands.values()} == {Command}


def test_a_flag_that_takes_one_value_is_refused_twice(cli):
    assert "--out is given 2 times" in cli("score", "p.csv", "-o", "a", "--out=b", status=2)
    twice = ["--set", "a-b=1", "--set", "a_b=2"]
    assert "--set a_b is given twice" in cli("compare", "a.mp4", "b.mp4", *twice, status=2)
