"""The conditioning models. A new one is a file here that defines a `ConditioningModel`."""
