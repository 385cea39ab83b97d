from django import forms

from insights.models import Token

LABEL_CHARACTERS = 100


class TokenForm(forms.Form):
    label = forms.CharField(label="What it is for", max_length=LABEL_CHARACTERS)
    scope = forms.ChoiceField(choices=Token.Scope.choices)


class InvitationForm(forms.Form):
    label = forms.CharField(label="Who it is for", max_length=LABEL_CHARACTERS, required=False)
    admin = forms.BooleanField(label="Join as an admin", required=False)
