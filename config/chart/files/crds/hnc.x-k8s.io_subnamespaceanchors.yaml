---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: subnamespaceanchors.hnc.x-k8s.io
spec:
  group: hnc.x-k8s.io
  names:
    kind: SubnamespaceAnchor
    listKind: SubnamespaceAnchorList
    plural: subnamespaceanchors
    shortNames:
    - subns
    singular: subnamespaceanchor
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .status.expiresAt
      name: Expires
      type: string
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: |-
          SubnamespaceAnchor creates a subnamespace. The subnamespace has the anchor's name, and its parent is the namespace
          that the anchor is in. By default, deleting the anchor deletes the subnamespace.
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
            description: SubnamespaceAnchorSpec describes the subnamespace.
            properties:
              annotations:
                description: |-
                  Annotations are set on the subnamespace and all below it. Each key must match a
                  --managed-namespace-annotation pattern.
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
              claim:
                description: |-
                  Claim makes the anchor take over an existing namespace, to move or adopt it. If the namespace does not exist, the
                  manager creates it. You cannot add or change a claim later, but you can remove it once the namespace has moved.
                properties:
                  fromParent:
                    description: FromParent is the namespace's parent before the move.
                      Leave it out if the namespace is a root.
                    maxLength: 63
                    type: string
                  repeat:
                    description: |-
                      Repeat is the number of times that a claim has already moved the namespace from fromParent to this anchor's namespace.
                      It keeps an old manifest that is applied again from repeating a move. If it is wrong, the refusal gives the right number.
                    format: int32
                    minimum: 0
                    type: integer
                  uid:
                    description: UID is the namespace's metadata.uid.
                    maxLength: 64
                    minLength: 1
                    type: string
                required:
                - uid
                type: object
              deletionPolicy:
                description: |-
                  DeletionPolicy says what happens to the namespace when the anchor is deleted. Delete, the default, deletes it.
                  Retain keeps it as a full namespace with the same parent. To set Retain, you need the right to create namespaces.
                enum:
                - Delete
                - Retain
                type: string
              labels:
                description: Labels are set on the subnamespace and all below it.
                  Each key must match a --managed-namespace-label pattern.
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
              ttl:
                description: |-
                  TTL is the subnamespace's lifetime, such as 72h or 7d. When it ends, the manager deletes the anchor. The lifetime
                  starts again when this field changes, or when the annotation hnc.x-k8s.io/renew gets a new value. It defaults to
                  the maxTTL that applied when the namespace was created, if there was one.
                maxLength: 32
                type: string
            type: object
          status:
            default:
              observedGeneration: -1
            description: The default keeps GitOps tools from taking an anchor that
              nothing has seen yet for a finished one.
            properties:
              conditions:
                description: |-
                  Conditions has the condition Ready, which is true once the namespace has everything that it inherits. In the last
                  tenth of a lifetime it also has Expiring.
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
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              expiresAt:
                description: |-
                  ExpiresAt is when the manager will delete the anchor. The manager warns for the last tenth of the lifetime, and
                  postpones this time if it could not warn for that long.
                format: date-time
                type: string
              namespaceDetached:
                description: |-
                  NamespaceDetached is true once this anchor's namespace has stopped being its subnamespace. If that namespace is
                  deleted, the manager will not create it again.
                type: boolean
              namespaceLost:
                description: NamespaceLost is true if the subnamespace existed and
                  was deleted. The manager will create it again.
                type: boolean
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              renewal:
                description: Renewal is the last value of the annotation hnc.x-k8s.io/renew
                  that restarted the lifetime.
                type: string
              status:
                description: |-
                  State is Ok (the subnamespace exists), Missing (it does not exist yet), Conflict (a namespace of this name exists,
                  but does not belong to this anchor) or Forbidden (Espalier does not manage namespaces of this name).
                type: string
              ttl:
                description: TTL is the lifetime from which the manager computed expiresAt.
                maxLength: 32
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'spec.claim is immutable, except that it can be removed: create
            another anchor to make another claim'
          rule: '!has(self.spec) || !has(self.spec.claim) || has(oldSelf.spec) &&
            has(oldSelf.spec.claim) && self.spec.claim == oldSelf.spec.claim'
    served: true
    storage: true
    subresources:
      status: {}
