---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: hncconfigurations.hnc.x-k8s.io
spec:
  group: hnc.x-k8s.io
  names:
    kind: HNCConfiguration
    listKind: HNCConfigurationList
    plural: hncconfigurations
    singular: hncconfiguration
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[0].reason
      name: Problem
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: |-
          HNCConfiguration holds the cluster-wide settings. There is one, named "config".
          Whoever may update it is an operator.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: HNCConfigurationSpec chooses what propagates, and restricts
              subnamespaces.
            properties:
              resources:
                description: Resources are the kinds to propagate. Roles and RoleBindings
                  propagate unless they are listed otherwise.
                items:
                  description: ResourceSpec configures one kind.
                  properties:
                    excludeNames:
                      description: |-
                        ExcludeNames are globs, such as "*-tls". A source whose name matches one is not propagated, unless it is
                        annotated propagate.hnc.x-k8s.io/all.
                      items:
                        type: string
                      type: array
                    excludeSelector:
                      description: |-
                        ExcludeSelector is a label selector. A source that matches it is not propagated, unless it is
                        annotated propagate.hnc.x-k8s.io/all.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    group:
                      description: Group is the API group. You can leave it out if
                        the resource's name is unambiguous.
                      type: string
                    mode:
                      description: |-
                        Mode says what the manager does with the kind. Propagate, the default, copies every source to the descendants.
                        AllowPropagate copies only the sources that opt in with an annotation. Remove deletes all copies. Ignore leaves
                        the kind alone.
                      enum:
                      - Propagate
                      - Ignore
                      - Remove
                      - AllowPropagate
                      type: string
                    resource:
                      description: Resource is the kind's plural or singular name.
                      type: string
                    subtrees:
                      description: Subtrees limits propagation to sources in these
                        namespaces and below them. Empty means everywhere.
                      items:
                        type: string
                      type: array
                  required:
                  - resource
                  type: object
                type: array
              subnamespaces:
                description: Subnamespaces limits the names, depth and lifetime of
                  the subnamespaces in every tree.
                properties:
                  maxDepth:
                    description: |-
                      MaxDepth is how many levels down a subnamespace may be. A HierarchyConfiguration counts from its own namespace,
                      and the HNCConfiguration counts from the root. 0 allows no subnamespaces.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  maxTTL:
                    description: MaxTTL is the longest ttl that a new subnamespace
                      may have, such as 72h or 7d. One that is created without a ttl
                      gets this one.
                    maxLength: 32
                    type: string
                  namePattern:
                    description: |-
                      NamePattern is an RE2 expression that the whole name must match.
                      $(ROOT) and $(PARENT) stand for the names of the tree's root and of the subnamespace's parent.
                      $(ROOT+1) stands for its ancestor one level below the root, such as a team in a department, $(ROOT+2) for the next,
                      and so on. If it has no ancestor at that level, the variable stands for its parent.
                    maxLength: 1024
                    type: string
                type: object
            type: object
          status:
            description: HNCConfigurationStatus reports what is in effect.
            properties:
              conditions:
                description: Conditions list problems only. A type can appear several
                  times.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              resources:
                description: Resources reports on Roles, RoleBindings and each valid
                  entry of spec.resources, sorted by group and resource.
                items:
                  description: ResourceStatus reports on one kind.
                  properties:
                    group:
                      description: Group is the API group; empty for the core group.
                      type: string
                    mode:
                      description: Mode is the mode in effect.
                      enum:
                      - Propagate
                      - Ignore
                      - Remove
                      - AllowPropagate
                      type: string
                    numPropagatedObjects:
                      description: NumPropagatedObjects is the number of copies. It
                        is absent in the mode Ignore.
                      minimum: 0
                      type: integer
                    numSourceObjects:
                      description: NumSourceObjects is the number of users' own objects
                        in managed namespaces. It is set in the modes Propagate and
                        AllowPropagate.
                      minimum: 0
                      type: integer
                    resource:
                      description: Resource is spelled as in the spec.
                      type: string
                    version:
                      description: Version is the API version in use.
                      type: string
                  required:
                  - group
                  - resource
                  - version
                  type: object
                type: array
              settings:
                description: Settings are the manager's flags that affect what is
                  managed and propagated. The plugin reads them for --dry-run.
                properties:
                  excludedNamespaceRegex:
                    description: ExcludedNamespaceRegex must not match a managed namespace's
                      whole name. Empty matches none.
                    type: string
                  excludedNamespaces:
                    description: ExcludedNamespaces are never managed.
                    items:
                      type: string
                    type: array
                  includedNamespaceRegex:
                    description: IncludedNamespaceRegex must match a managed namespace's
                      whole name. Empty matches all.
                    type: string
                  managedNamespaceAnnotations:
                    description: ManagedNamespaceAnnotations are patterns for the
                      annotation keys that flow down a tree.
                    items:
                      type: string
                    type: array
                  managedNamespaceLabels:
                    description: ManagedNamespaceLabels are patterns for the label
                      keys that flow down a tree.
                    items:
                      type: string
                    type: array
                  namespaceSelector:
                    description: NamespaceSelector is a label selector that a namespace
                      must match to become managed.
                    type: string
                  noPropagationLabels:
                    description: NoPropagationLabels are key=value pairs that keep
                      a source from propagating.
                    items:
                      type: string
                    type: array
                  unpropagatedAnnotations:
                    description: UnpropagatedAnnotations are the keys of annotations
                      that are not copied from a source to its copies.
                    items:
                      type: string
                    type: array
                  unpropagatedLabels:
                    description: UnpropagatedLabels are the keys of labels that are
                      not copied from a source to its copies.
                    items:
                      type: string
                    type: array
                type: object
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name must be "config": a cluster has only one HNCConfiguration'
          rule: self.metadata.name == 'config'
    served: true
    storage: true
    subresources:
      status: {}
