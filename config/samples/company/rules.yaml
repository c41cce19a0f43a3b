# The rules for the whole company. An operator applies this file. docs/tutorial.md walks through this folder.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HNCConfiguration
metadata: {name: config}
spec:
  # Roles and RoleBindings propagate without an entry here.
  resources:
  - {resource: limitranges, mode: Propagate}
  # Only a Secret that asks for it is copied to the namespaces below its own.
  - {resource: secrets, mode: AllowPropagate}
  subnamespaces:
    # Departments are roots, so the namespace one level below the root is the team.
    namePattern: $(ROOT+1)-.*
