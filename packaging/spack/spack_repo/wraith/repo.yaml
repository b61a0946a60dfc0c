repo:
  namespace: wraith
  api: v2.0
