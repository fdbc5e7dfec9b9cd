"""What MkDocs needs to build the manual from pages that are written to be read in the repository."""

import inspect
from pathlib import Path
from typing import Any

import griffe
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parent.parent


def on_files(files: Files, config: MkDocsConfig) -> None:
    """The README is the home page. The files outside docs/ that pages link to join the site."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    files.append(File.generated(config, "index.md", content=readme.replace("](docs/", "](")))
    for path in [ROOT / "NOTICE", *ROOT.glob("configs/*.toml")]:
        files.append(File.generated(config, path.relative_to(ROOT).as_posix(), abs_src_path=str(path)))


def on_page_markdown(markdown: str, **_: Any) -> str:
    return markdown.replace("](../", "](")


class PublicSignatures(griffe.Extension):
    """Show the keywords that `flattened` offers, in place of the records that the source names."""

    def on_function_instance(self, *, func: griffe.Function, **_: Any) -> None:
        if any(decorator.callable_path.endswith(".flattened") for decorator in func.decorators):
            parameters = inspect.signature(griffe.dynamic_import(func.path)).parameters.values()
            func.parameters = griffe.Parameters(*map(_parameter, parameters))


def _parameter(parameter: inspect.Parameter) -> griffe.Parameter:
    default = None if parameter.default is parameter.empty else repr(parameter.default)
    return griffe.Parameter(parameter.name, kind=griffe.ParameterKind[parameter.kind.name.lower()], default=default)
