"""A flag that is given twice is used twice or refused, and never silently overridden."""

from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

from vistransfer.cli.running import BAD_INPUT


class Command(TyperCommand):
    """Every command's class. A flag may be repeated only if its type is a list."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option, count in Counter(given).items():
            takes_one = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if takes_one and count > 1:
                flag = max(option.opts, key=len)
                typer.echo(f"error: {flag} is given {count} times, and takes one value", err=True)
                raise typer.Exit(BAD_INPUT)
        return super().parse_args(ctx, args)
