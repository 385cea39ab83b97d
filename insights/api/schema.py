"""The OpenAPI schema, and its viewer."""

from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularAPIView
from rest_framework.negotiation import DefaultContentNegotiation

# YAML, or JSON by `Accept` or `?format=json`.
document = SpectacularAPIView.as_view(content_negotiation_class=DefaultContentNegotiation)
# drf-spectacular's own page has inline script and style, which the content security policy forbids.
viewer = TemplateView.as_view(template_name="api/docs.html")
