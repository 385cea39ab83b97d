"""Small price lists, in the form that genai-prices publishes."""

import json


def model(name, dollars, rule="equals"):
    """A model whose input and output both cost this much for a million tokens."""
    return {"id": name, "match": {rule: name}, "prices": {"input_mtok": dollars, "output_mtok": dollars}}


def price_list(*models, maker="anthropic", makes="claude"):
    provider = {"id": maker, "name": maker, "api_pattern": "", "model_match": {"contains": makes}}
    return json.dumps({"units": {}, "providers": [provider | {"models": models}]}).encode()
