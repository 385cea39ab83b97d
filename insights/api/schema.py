"""The OpenAPI schema, and its viewer."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.views import SpectacularAPIView
from rest_framework.negotiation import DefaultContentNegotiation

from insights.accounts.examples import example_call

# YAML, or JSON by `Accept` or `?format=json`.
document = SpectacularAPIView.as_view(content_negotiation_class=DefaultContentNegotiation)


@require_safe
def viewer(request: HttpRequest) -> HttpResponse:
    """Show the routes. drf-spectacular's own page has inline script, which the security policy forbids."""
    return render(request, "api/docs.html", {"example": example_call(request)})
