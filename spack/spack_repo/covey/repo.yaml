repo:
  namespace: covey
  api: v2.2
