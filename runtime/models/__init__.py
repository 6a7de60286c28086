"""Models of p(y|x): kernel regression, or an encoder of words under a head for the task."""
