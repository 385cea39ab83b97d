"""Forms that save only what was edited, so that an old page does not undo what has changed since."""

from typing import Any

from django import forms


class EditForm(forms.Form):
    """A form whose fields each send back, in a hidden input, the value that the page showed.

    Its `<form>` needs `autocomplete="off"`, or a browser may put old values into a newer page. A page
    of settings is also `never_cache`, so that Back shows what is stored, and an edit can be taken back.
    """

    def __getitem__(self, name: str) -> forms.BoundField:
        self.fields[name].show_hidden_initial = True
        return super().__getitem__(name)

    def edits(self) -> dict[str, Any]:
        """Give the values that differ from those shown. A script is shown none, so all of its count."""
        return {
            name: value
            for name, value in self.cleaned_data.items()
            if name in self.changed_data or not self.was_shown(name)
        }

    def was_shown(self, name: str) -> bool:
        return self[name].html_initial_name in self.data
