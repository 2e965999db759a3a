apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - db.yaml
  - check.yaml
# Keep these in your last overlay. In a base they would miss the overlay's patches and its namePrefix.
replacements:
  # The check then changes with the owner, so the release waits even while the guard is down.
  - source: {kind: DB, fieldPath: spec}
    targets:
      - select: {kind: RolloutCheck}
        fieldPaths: [spec.expect]
        options: {create: true}
  - source: {kind: DB, fieldPath: metadata.name}
    targets:
      - select: {kind: RolloutCheck}
        fieldPaths: [spec.owner.name]
