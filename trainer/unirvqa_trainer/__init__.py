"""Gradient descent for the models that UniRVQA serves.

The modules at this level know no model. Each subpackage is one model and its losses.
"""
