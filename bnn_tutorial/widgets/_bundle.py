"""Join a figure's JavaScript modules into one script, without Node.

A widget's code reaches the browser as a single string, in which relative imports have nothing to
be relative to. So each module is wrapped, once, in a function that returns its exports, and each
import becomes a look-up in those. Only the forms matched below are understood, and they must start
their line; any other is an error here, not in the reader's browser.
"""

import re
from pathlib import Path

JAVASCRIPT = Path(__file__).parent / "js"

_IMPORT = re.compile(
    r"""^(?P<verb>import|export) (?:\{(?P<names>[^}]*)\}|\* as (?P<namespace>\w+))"""
    r""" from ["'](?P<path>\.[^"']+)["'];""",
    re.MULTILINE,
)
_EXPORT = re.compile(r"^export ((?:const|class|(?:async )?function\*?) ([\w$]+))", re.MULTILINE)
_DEFAULT = re.compile(r"^export default ", re.MULTILINE)
_LEFT_OVER = re.compile(r"^(?:import|export)\b.*", re.MULTILINE)
_DOCUMENTATION = re.compile(r"^ */\*\*.*?\*/", re.MULTILINE | re.DOTALL)


def bundle(entry: Path) -> str:
    """Return an expression whose value is the default export of the module ``entry``."""
    names: dict[Path, str] = {}
    exported: dict[str, set[str]] = {}
    definitions: list[str] = []

    def include(path: Path, importers: tuple[Path, ...]) -> str:
        if path in importers:
            circle = " -> ".join(each.name for each in (*importers, path))
            raise ValueError(f"JavaScript modules import each other in a circle: {circle}.")
        if path in names:
            return names[path]
        exports: list[str] = []

        def link(match: re.Match[str]) -> str:
            module = include((path.parent / match["path"]).resolve(), (*importers, path))
            if match["namespace"]:
                if match["verb"] == "export":
                    return match[0]
                return f"const {match['namespace']} = {module};"
            pairs = [name.strip().split(" as ") for name in match["names"].split(",")]
            pairs = [pair for pair in pairs if pair[0]]
            for pair in pairs:
                if pair[0] not in exported[module]:
                    raise ValueError(f"{path.name} imports {pair[0]}, which {match['path']} lacks.")
            if match["verb"] == "export":
                exports.extend(f"{pair[-1]}: {module}.{pair[0]}" for pair in pairs)
                return ""
            return f"const {{ {', '.join(': '.join(pair) for pair in pairs)} }} = {module};"

        source = _IMPORT.sub(link, _DOCUMENTATION.sub("", path.read_text(encoding="utf-8")))
        exports += [name for _, name in _EXPORT.findall(source)]
        source, defaults = _DEFAULT.subn("const $default = ", _EXPORT.sub(r"\1", source))
        exports += ["default: $default"] * defaults
        if statement := _LEFT_OVER.search(source):
            raise ValueError(
                f"{path.name} has a statement that cannot be bundled: {statement[0]!r}. Use "
                "named imports from relative paths, and put `export` on a const, function or class."
            )
        names[path] = name = f"$module{len(names)}"
        exported[name] = {export.split(":")[0] for export in exports}
        body = f"{source.strip()}\nreturn {{ {', '.join(exports)} }};"
        definitions.append(f"const {name} = (() => {{\n{body}\n}})();")
        return name

    main = include(entry.resolve(), ())
    return "(() => {\n" + "\n".join(definitions) + f"\nreturn {main}.default;\n}})()"
