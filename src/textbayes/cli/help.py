"""Help pages in plain text, with flags as people type them and no Python types."""

from typing import Any

from typer.core import TyperCommand


class PlainHelp(TyperCommand):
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
