# Merge this into Argo CD's ConfigMap argocd-cm. Without it, Argo CD takes no notice of a RolloutCheck.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
data:
  resource.customizations.health.stsguard.io_RolloutCheck: |
    if obj.status == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "waiting for stsguard to judge this change"}
    end
    local isTrue, message = {}, ""
    for _, condition in ipairs(obj.status.conditions or {}) do
      isTrue[condition.type] = condition.status == "True"
      message = condition.message
    end
    if isTrue.Ready then
      return {status = "Healthy", message = message}
    elseif isTrue.Stalled then
      return {status = "Degraded", message = message}
    end
    return {status = "Progressing", message = message}
