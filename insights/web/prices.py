"""The Settings page for a team's own prices."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from ingest.store import writing
from insights import pipeline
from insights.accounts.access import Need, needs, viewer_of
from insights.queries import prices as queries
from insights.text.amounts import share
from insights.text.phrases import listed
from insights.web.settings_forms import AGAIN, PriceForm

OFFERED = 8  # names in place of one that no run has. The field's own list has them all


@needs(Need.ADMIN)
@never_cache
def prices(request: HttpRequest) -> HttpResponse:
    """List the prices. Posting sets one or, with `remove`, removes one.

    Before a new price for a model that no run has, the page asks: `use` takes another name, `ahead` insists.
    """
    viewer = viewer_of(request)
    own, unknown = queries.own_prices(viewer), ""
    if "remove" in request.POST:
        _remove(request, request.POST["remove"].replace("\0", ""))
        return redirect("prices")
    if request.method == "POST":
        data = request.POST.dict()
        form = PriceForm(data | {"model": data.get("use") or data.get("model", "")}, label_suffix="")
        if form.is_valid():
            model = form.cleaned_data["model"]
            is_unused = bool(queries.unused_prices([model], viewer))
            was_typed = form.was_shown("model") and "model" in form.edits()  # a script cannot be asked
            if not (is_unused and was_typed) or "ahead" in data:
                _save(request, form, is_unused)
                return redirect("prices")
            unknown = model
    else:
        model = request.GET.get("model", "").replace("\0", "")
        initial = own.filter(model=model.lower()).values().first() or {"model": model}
        form = PriceForm(initial=dict(initial), label_suffix="")
    in_use = queries.models_in_use(viewer, near=unknown)
    context = {
        "prices": own,
        "unused": queries.unused_prices([price.model for price in own], viewer),
        "form": form,
        "unknown": unknown,
        "in_use": in_use,
        "offered": in_use[:OFFERED],
        "unpriced": queries.unpriced_models(viewer),
        "assumed": queries.assumed_models(viewer),
        "listed": queries.list_in_use(viewer),
    }
    return render(request, "settings/prices.html", context, status=400 if form.errors else 200)


def _save(request: HttpRequest, form: PriceForm, is_unused: bool) -> None:
    viewer, model = viewer_of(request), form.cleaned_data["model"]
    try:
        with writing():
            stored = queries.own_prices(viewer).filter(model=model.lower()).values().first()
            rates = form.per_million(stored)
            pipeline.set_price(model, rates)
    except ValidationError as error:
        messages.error(request, f"`{model}` was not saved. {error.message}")
        return
    if is_unused:
        names = [each["model"] for each in queries.models_in_use(viewer, near=model)[:OFFERED]]
        others = f" Runs have {listed(names)}." if names else ""
        messages.warning(request, f"Saved the price of `{model}`. No run has that model yet.{others}")
    else:
        messages.success(request, f"Saved the price of `{model}`. {AGAIN}")
    as_input = form.cleaned_data["cache_read"] is None and rates["cache_read"] == rates["input"] > 0
    if as_input and (cached := queries.cached_share(model, viewer)):
        messages.warning(
            request,
            f"Cache reads are {share(cached)} of its tokens, and are now billed as input. They usually cost "
            "far less, so spend may be much too high. Choose the model under Your prices to price them.",
        )


def _remove(request: HttpRequest, model: str) -> None:
    if queries.own_prices(viewer_of(request)).filter(model=model).exists():
        pipeline.set_price(model, None)
        messages.success(request, f"Removed your price for `{model}`. {AGAIN}")
    else:
        messages.info(request, "That price had already been removed.")
