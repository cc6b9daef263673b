# Health checks for Argo CD, as a patch to its ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --type merge --patch-file config/argocd/health.yaml
data:
  resource.customizations.health.unirvqa.io_UniRVQAModel: &check |
    if obj.spec.suspend then
      return {status = "Suspended", message = "reconciliation is suspended"}
    end
    if obj.status == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "waiting for the operator"}
    end
    local holds = {}
    for _, condition in ipairs(obj.status.conditions or {}) do
      if condition.status == "True" then
        holds[condition.type] = condition.message
      end
    end
    if holds.Stalled then
      return {status = "Degraded", message = holds.Stalled}
    elseif holds.Ready and not holds.Reconciling then
      return {status = "Healthy", message = holds.Ready}
    end
    return {status = "Progressing", message = holds.Reconciling or "waiting for the operator"}
  resource.customizations.health.unirvqa.io_KnowledgeBase: *check
  resource.customizations.health.unirvqa.io_Endpoint: *check
