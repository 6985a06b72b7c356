"""Controls that run Python again, for when the point is to rerun torch."""

import base64
import io
from collections.abc import Callable
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt


class _Rerun(ipywidgets.VBox):
    """Controls above a picture. Where there is no kernel, the picture alone."""

    def __init__(self, draw: Callable[..., Any], controls: dict[str, Any]) -> None:
        self.draw = draw
        # `interactive` knows which widget each abbreviation, such as (0, 10), stands for.
        self.controls: dict[str, Any] = {}
        for name, wanted in controls.items():
            control = wanted
            if not isinstance(wanted, ipywidgets.ValueWidget):
                control = ipywidgets.interactive.widget_from_abbrev(wanted)
            if control is None:
                raise ValueError(
                    f"{name} must be a widget, a list of options or (low, high, step); "
                    f"got {wanted!r}."
                )
            control.description = control.description or name.replace("_", " ")
            control.style.description_width = "initial"
            if control.has_trait("continuous_update"):
                control.continuous_update = False
            control.observe(self._update, "value")
            self.controls[name] = control
        self.picture = ipywidgets.Image(value=self._render(), layout={"width": "min(100%, 800px)"})
        self.status = ipywidgets.Label()
        super().__init__([*self.controls.values(), self.picture, self.status])

    def _render(self) -> bytes:
        before = set(plt.get_fignums())
        try:
            self.draw(**{name: control.value for name, control in self.controls.items()})
            drawn = sorted(set(plt.get_fignums()) - before)
            if len(drawn) != 1:
                raise ValueError(
                    f"draw must make one matplotlib figure, and not show it; it left {len(drawn)}."
                )
            picture = io.BytesIO()
            plt.figure(drawn[0]).savefig(picture, format="png", dpi=130, bbox_inches="tight")
            return picture.getvalue()
        finally:
            for number in set(plt.get_fignums()) - before:
                plt.close(number)

    def _update(self, _change: Any) -> None:
        self.status.value = "Running..."
        try:
            self.picture.value = self._render()
            self.status.value = ""
        except Exception as error:
            # Jupyter hides the errors of callbacks in its log, where a student would not look.
            self.status.value = f"{type(error).__name__}: {error}"

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, Any]:
        formats = super()._repr_mimebundle_(**kwargs)
        picture = base64.b64encode(self.picture.value).decode()
        return {**formats, "text/plain": "<controls and a picture>", "image/png": picture}


def rerun(draw: Callable[..., Any], /, **controls: Any) -> ipywidgets.VBox:
    """Show controls that call a plotting function again whenever one of them is changed.

    A page with no kernel shows the picture for the controls' first values.

    Parameters
    ----------
    draw
        Takes the controls' values by keyword and makes one matplotlib figure, without showing it.
    **controls
        For each argument of ``draw``: a widget, a list of options (the first is chosen), a bool,
        or ``(low, high, step)`` for a slider that starts in the middle.

    Returns
    -------
    ipywidgets.VBox
        Leave it as the last line of a cell.
    """
    return _Rerun(draw, controls)
