"""What a model is asked to predict, the recipes that learn it, and the model file."""
