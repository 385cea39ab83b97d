"""How the team is doing."""

from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from insights.accounts.access import viewer_of
from insights.api.filters import AnyOf, Input, filter_parameters, read_query
from insights.queries.breakdowns import By
from insights.queries.team import TeamReport, team_report


class TeamQuery(Input):
    by = AnyOf([by.value for by in By])


class Team(APIView):
    @extend_schema(parameters=[TeamQuery, *filter_parameters()], responses={200: TeamReport})
    def get(self, request: Request) -> Response:
        """Spend, waste and savings, broken down; why spend changed; and what is new, worse and fixed.

        `by` chooses among the breakdowns. The one by person is for those who may see figures by person.
        """
        viewer = viewer_of(request)
        chosen, query = read_query(request, TeamQuery)
        splits = tuple(map(By, dict.fromkeys(query.get("by", ()))))
        if By.PERSON in splits and not viewer.sees_people:
            raise PermissionDenied("You may not see figures by person.")
        return Response(team_report(chosen, viewer, splits or tuple(By)))
