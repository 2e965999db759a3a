# CloudNativePG. A Cluster controls its pods itself, and reports no generation.
operators:
  - owner: Cluster.postgresql.cnpg.io
    runsPods: true
    pause: [{annotation: cnpg.io/reconciliationLoop, value: disabled}]
    stop: [{annotation: cnpg.io/hibernation, value: "on"}]
