"""The Settings pages of projects: their merging, thresholds, ignore rules and deletion."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from ingest.models import Project
from ingest.store import writing
from ingest.store.projects import exact_name
from insights import pipeline
from insights.accounts.access import Need, needs, viewer_of
from insights.detectors.registry import DETECTORS
from insights.models import Tuning
from insights.queries import ignoring
from insights.queries import projects as queries
from insights.queries.budgets import budget_of
from insights.text.phrases import code, listed, plural
from insights.upkeep.erase import erase_project, own_runs
from insights.upkeep.forks import copies_of, erase_copies
from insights.web.settings_forms import AGAIN, IgnoreForm, ThresholdForm

PAGE_ROWS = 50


@needs(Need.ADMIN)
def projects(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "").replace("\0", "").strip()[:200]
    found = queries.search_projects(query, viewer_of(request))
    page = Paginator(found, PAGE_ROWS).get_page(request.GET.get("page"))
    return render(request, "settings/projects.html", {"page": page, "query": query})


@needs(Need.ADMIN)
@never_cache
def project(request: HttpRequest, project_id: int) -> HttpResponse:
    """Show a project's settings. Posting saves the thresholds, and `text` previews an ignore rule."""
    viewer = viewer_of(request)
    if (row := queries.find_project(project_id, viewer)) is None:
        raise Http404
    if row.retired:
        return redirect("project", row.merged_into_id)
    tuning = Tuning.of(row.id)
    data = request.POST if request.method == "POST" else None
    forms = {kind: ThresholdForm(kind, tuning, data) for kind in sorted(DETECTORS)}
    refusal = ""
    if data is not None:
        refusal = "Correct the fields that are marked"
        if all(form.is_valid() for form in forms.values()):
            try:
                _save_thresholds(row, forms)
            except ValueError as error:
                refusal = str(error)
            else:
                messages.success(request, f"Saved the thresholds. {AGAIN}")
                return redirect("project", row.id)
    tried = IgnoreForm(request.GET if "text" in request.GET else None)
    context = {
        "project": row,
        "exact_name": exact_name(row),
        "merged": queries.merged_projects(row, viewer),
        "effects": ignoring.saved_effects(row.id, viewer),
        "preview": ignoring.preview(tried.rule, row.id, viewer) if tried.is_valid() else None,
        "forms": forms,
        "refusal": refusal,
        "ignore_form": tried,
        "others": queries.merge_targets(row.id, viewer),
    }
    return render(request, "settings/project.html", context, status=400 if refusal else 200)


def _save_thresholds(row: Project, forms: dict[str, ThresholdForm]) -> None:
    with writing():
        tuning = Tuning.of(row.id)
        chosen = {kind: form.chosen(tuning.thresholds.get(kind, {})) for kind, form in forms.items()}
        pipeline.tune(row, {kind: values for kind, values in chosen.items() if values}, tuning.ignore)


@needs(Need.ADMIN)
@require_POST
def ignore(request: HttpRequest, project_id: int) -> HttpResponse:
    """Add a rule, or remove one."""
    row, form = get_object_or_404(_projects(request), id=project_id), IgnoreForm(request.POST)
    if not form.is_valid():
        messages.error(request, "An ignore rule needs a kind from the list, and 1 to 200 characters of text.")
        return redirect("project", row.id)
    with writing():
        tuning = Tuning.of(row.id)
        others = [rule for rule in tuning.ignore if rule != form.cleaned_data]
        pipeline.tune(
            row, tuning.thresholds, others if "remove" in request.POST else [*others, form.cleaned_data]
        )
    done = "Removed" if "remove" in request.POST else "Saved"
    messages.success(request, f"{done} the ignore rule {code(form.rule['text'])}. {AGAIN}")
    return redirect("project", row.id)


@needs(Need.ADMIN)
@require_POST
def merge(request: HttpRequest, project_id: int) -> HttpResponse:
    """Merge a project into another or, with `separate`, let it stand alone again."""
    row = get_object_or_404(_projects(request), id=project_id, blocked=False)
    targets = {each.name: each for each in queries.merge_targets(row.id, viewer_of(request))}
    into = targets.get(request.POST.get("into", ""))
    if "separate" in request.POST:
        pipeline.merge_projects(row, None)
        along = [f"`{each.name}`" for each in queries.merged_projects(row, viewer_of(request))]
        together = f", with {listed(along)}" if along else ""
        messages.success(request, f"`{row.name}` is a project of its own again{together}. {AGAIN}")
    elif into:
        pipeline.merge_projects(row, into)
        paused = " Its own budget is paused." if budget_of(row.id, viewer_of(request)) else ""
        messages.success(request, f"`{row.name}` now counts under `{into.name}`.{paused} {AGAIN}")
    else:
        messages.error(request, "Choose another project to merge it into.")
    return redirect("project", row.id)


@needs(Need.ADMIN)
def delete(request: HttpRequest, project_id: int) -> HttpResponse:
    row = get_object_or_404(_projects(request), id=project_id)
    runs = own_runs(row)
    copies = copies_of(runs, viewer_of(request))
    if request.POST.get("name", "").strip() == row.name.strip() and request.method == "POST":
        forks = erase_copies(copies, request.POST)
        also = f", and {plural(forks, 'run')} in other projects" if forks else ""
        messages.success(request, f"Deleted `{row.name}` and its {plural(erase_project(row), 'run')}{also}.")
        return redirect("settings")
    context = {"project": row, "runs": runs.count(), "copies": copies, "mistyped": request.method == "POST"}
    return render(request, "settings/delete.html", context, status=400 if context["mistyped"] else 200)


@needs(Need.ADMIN)
@require_POST
def unblock(request: HttpRequest, project_id: int) -> HttpResponse:
    row = get_object_or_404(_projects(request), id=project_id)
    if row.blocked:
        pipeline.merge_projects(row, None)
        row.blocked = False
        row.save(update_fields=["blocked"])
    messages.success(request, f"New runs of `{row.name}` are taken again. The deleted ones stay out.")
    return redirect("project", row.id)


def _projects(request: HttpRequest) -> QuerySet[Project]:
    return queries.every_project(viewer_of(request))
