"""What Python users call: the verbs, and the objects that they return."""
