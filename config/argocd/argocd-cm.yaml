# Health checks for Argo CD:
#   kubectl patch configmap argocd-cm -n argocd --patch-file config/argocd/argocd-cm.yaml
data:
  # These three kinds have a Ready condition.
  resource.customizations.health.hnc.x-k8s.io_SubnamespaceAnchor: &ready |
    local status = obj.status or {}
    if status.observedGeneration == obj.metadata.generation then
      for _, condition in ipairs(status.conditions or {}) do
        if condition.type == "Ready" then
          local health = "Degraded"
          if condition.status == "True" then
            health = "Healthy"
          elseif condition.reason == "Progressing" or condition.reason == "Deleting" then
            health = "Progressing"
          end
          return {status = health, message = condition.message}
        end
      end
    end
    return {status = "Progressing", message = "Waiting for Espalier to see this version"}
  resource.customizations.health.hnc.x-k8s.io_HierarchicalResourceQuota: *ready
  resource.customizations.health.hnc.x-k8s.io_Addon: *ready

  # These two list only their problems.
  resource.customizations.health.hnc.x-k8s.io_HierarchyConfiguration: &problems |
    local status = obj.status or {}
    local observed = status.observedGeneration
    if observed == nil and obj.kind == "HierarchyConfiguration" then
      -- That of a subnamespace gets no status until it is edited or has something to report.
      observed = 1
    end
    if observed ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for Espalier to see this version"}
    end
    for _, condition in ipairs(status.conditions or {}) do
      -- A tenant's broken namespace must not fail the platform's application.
      if condition.type ~= "NamespaceCondition" then
        return {status = "Degraded", message = condition.reason .. ": " .. condition.message}
      end
    end
    return {status = "Healthy", message = "No problems"}
  resource.customizations.health.hnc.x-k8s.io_HNCConfiguration: *problems
