"""HTML pages that need no other file and no network, and have no script."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from common._messages import without_absolute_paths


def render_page(template: Path, **values: Any) -> str:
    """All values are escaped."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template.parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["without_absolute_paths"] = without_absolute_paths
    return templates.get_template(template.name).render(values)


def embedded(image: bytes, kind: str) -> str:
    """The address that holds the image itself. `kind` is "png", "gif" or "jpeg"."""
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"
