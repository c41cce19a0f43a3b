---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: hierarchyconfigurations.hnc.x-k8s.io
spec:
  group: hnc.x-k8s.io
  names:
    kind: HierarchyConfiguration
    listKind: HierarchyConfigurationList
    plural: hierarchyconfigurations
    singular: hierarchyconfiguration
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.parent
      name: Parent
      type: string
    - jsonPath: .spec.allowCascadingDeletion
      name: Cascading
      type: boolean
    - jsonPath: .status.conditions[0].reason
      name: Problem
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: HierarchyConfiguration places its namespace in a tree. A namespace
          has at most one, named "hierarchy".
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
            description: HierarchyConfigurationSpec says where a namespace belongs
              and what it hands down.
            properties:
              allowCascadingDeletion:
                description: AllowCascadingDeletion lets this namespace, and any below
                  it, be deleted along with its subnamespaces.
                type: boolean
              annotations:
                description: |-
                  Annotations are set on this namespace and all below it. Each key must match a --managed-namespace-annotation
                  pattern. For a subnamespace, set them on its anchor; this field only mirrors that.
                items:
                  description: MetaKVP is one label or annotation.
                  properties:
                    key:
                      description: Key is the label's or annotation's name.
                      type: string
                    mode:
                      description: |-
                        Mode says where the value applies. With Enforced, or no mode, it applies to this namespace and its descendants,
                        whatever they declare. With Default, a descendant can declare its own value. With Local, it applies to this namespace only.
                      enum:
                      - Enforced
                      - Default
                      - Local
                      type: string
                    value:
                      description: Value is what it is set to.
                      type: string
                  required:
                  - key
                  - value
                  type: object
                type: array
              deletionProtection:
                description: |-
                  DeletionProtection lets nobody delete this namespace, its anchor or this object, either directly or by deleting
                  an ancestor. Descendants do not inherit it.
                type: boolean
              labels:
                description: |-
                  Labels are set on this namespace and all below it. Each key must match a --managed-namespace-label pattern.
                  For a subnamespace, set them on its anchor; this field only mirrors that.
                items:
                  description: MetaKVP is one label or annotation.
                  properties:
                    key:
                      description: Key is the label's or annotation's name.
                      type: string
                    mode:
                      description: |-
                        Mode says where the value applies. With Enforced, or no mode, it applies to this namespace and its descendants,
                        whatever they declare. With Default, a descendant can declare its own value. With Local, it applies to this namespace only.
                      enum:
                      - Enforced
                      - Default
                      - Local
                      type: string
                    value:
                      description: Value is what it is set to.
                      type: string
                  required:
                  - key
                  - value
                  type: object
                type: array
              parent:
                description: |-
                  Parent is the namespace above this one. It is empty for a root. In a subnamespace it must be the namespace that
                  the anchor is in.
                type: string
              subnamespaces:
                description: |-
                  Subnamespaces limits the names, depth and lifetime of the subnamespaces below this namespace. The rules of every
                  ancestor apply too.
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
            description: HierarchyConfigurationStatus reports a namespace's children
              and problems.
            properties:
              children:
                description: Children are the sorted names of the direct children,
                  both full namespaces and subnamespaces.
                items:
                  type: string
                type: array
              conditions:
                description: Conditions list problems only. A type can appear once
                  for each of its reasons.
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
                description: |-
                  ObservedGeneration is the generation that this status describes. It is absent from a subnamespace's
                  HierarchyConfiguration for as long as that is unedited and has nothing to report.
                format: int64
                type: integer
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name must be "hierarchy": a namespace has only one HierarchyConfiguration'
          rule: self.metadata.name == 'hierarchy'
    served: true
    storage: true
    subresources:
      status: {}
