"""Fitted recipes. A model file finds the class `FooBar` in the module `foo_bar`."""
