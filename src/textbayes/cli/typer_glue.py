"""What Typer lacks: plain help pages, wildcards, and groups of options that commands share."""

import glob
import os
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any

from typer.core import TyperCommand


class PlainHelp(TyperCommand):
    """Flags as people type them, and no Python types."""

    def invoke(self, ctx: Any) -> Any:
        """Expand wildcards in lists of files, which the shells of Windows leave to the program."""
        for parameter in self.params:
            if parameter.nargs == -1 and (paths := ctx.params[parameter.name]):
                ctx.params[parameter.name] = [each for path in paths for each in _matches(path)]
        return super().invoke(ctx)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        usage = []
        parameter: Any
        for parameter in self.get_params(ctx):
            if parameter.param_type_name == "argument":
                title, name = "Arguments", parameter.metavar
                usage.append(name if parameter.required else f"[{name}]")
            else:
                title = parameter.rich_help_panel or "Options"
                flags = [*sorted(parameter.opts, key=len), *parameter.secondary_opts]
                name = f"{', '.join(flags)} {parameter.metavar or ''}".strip()
                usage += [f"{flags[0]} {parameter.metavar}"] if parameter.required else []
            sections.setdefault(title, []).append((name, parameter.help))

        formatter.write_usage(ctx.command_path, " ".join([*usage, "[OPTIONS]"]))
        self.format_help_text(ctx, formatter)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)


def _matches(path: str) -> list[str]:
    if os.path.lexists(path):
        return [path]
    return sorted(glob.glob(path.replace("[", "[[]"))) or [path]  # noqa: PTH207 (it has no base)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter, and give the command the dataclass."""
    groups: dict[str, Any] = {}
    flat: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            flat += signature(parameter.annotation).parameters.values()
        else:
            flat.append(parameter)

    @wraps(command)
    def gathered(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    gathered.__annotations__ = {each.name: each.annotation for each in flat}
    vars(gathered)["__signature__"] = Signature(
        [each.replace(kind=Parameter.KEYWORD_ONLY) for each in flat]
    )
    return gathered
