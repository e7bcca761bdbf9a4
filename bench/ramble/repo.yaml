repo:
  namespace: covey
