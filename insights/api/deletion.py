"""Delete for good. No token may: it takes a signed-in person, or a loopback server without accounts."""

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound, PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ingest.models import Run
from ingest.store.projects import Ambiguous, one_named
from insights.accounts.access import viewer_of
from insights.api.runs import OneRun, run_or_404
from insights.queries.runs import deletable_run
from insights.upkeep.erase import erase_person, erase_project, erase_run, own_runs
from insights.upkeep.forks import FORKS, copies_of, erase_copies


class DeletionQuery(serializers.Serializer[None]):
    forks = serializers.BooleanField(
        default=False, help_text="Also delete the forks that you may. They keep what they copied otherwise."
    )


_deleted = extend_schema(parameters=[DeletionQuery], responses={204: None})


class DeletableRun(OneRun):
    @_deleted
    def delete(self, request: Request, id: int) -> Response:
        """Delete a run and its subagents: one's own or, for an admin, anyone's."""
        if (run := deletable_run(id, viewer_of(request))) is None:
            run_or_404(request, id)  # one that the caller may not open is not admitted to exist
            raise PermissionDenied("Only an admin may delete another person's run.")
        _erase_forks_if_asked(request, Run.objects.filter(id=run.id))
        erase_run(run)
        return Response(status=204)


class OneProject(APIView):
    @_deleted
    def delete(self, request: Request, name: str) -> Response:
        """Delete a project, and turn its runs away from now on. For admins."""
        try:
            project = one_named(name)
        except Ambiguous as error:
            raise ValidationError({"name": [str(error)]}) from None
        if project is None:
            raise NotFound("No Project matches the given query.")
        _erase_forks_if_asked(request, own_runs(project))
        erase_project(project)
        return Response(status=204)


class PersonData(APIView):
    @_deleted
    def delete(self, request: Request, name: str) -> Response:
        """Delete all that a person has sent: oneself or, for an admin, anyone. The account stays."""
        viewer = viewer_of(request)
        people = User.objects.all() if viewer.is_admin else User.objects.filter(id__in=[viewer.person])
        person = get_object_or_404(people, username=_storable(name))
        _erase_forks_if_asked(request, person.runs.all())
        erase_person(person)
        return Response(status=204)


def _erase_forks_if_asked(request: Request, runs: QuerySet[Run]) -> None:
    query = DeletionQuery(data=request.query_params)
    query.is_valid(raise_exception=True)
    if query.validated_data["forks"]:
        erase_copies(copies_of(runs, viewer_of(request)), {FORKS})


def _storable(name: str) -> str:
    if "\0" in name:  # PostgreSQL refuses even to look for it
        raise NotFound
    return name
