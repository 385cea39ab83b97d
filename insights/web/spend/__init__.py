"""The Spend page: where did the money go?"""
