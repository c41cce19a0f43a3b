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
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: SubnamespaceAnchor asks for a namespace of the same name, as
          a child of the namespace that holds the anchor.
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
                    value:
                      description: Value is what it is set to.
                      type: string
                  required:
                  - key
                  - value
                  type: object
                type: array
              claim:
                description: 'Claim takes over an existing namespace: a move, or an
                  adoption. It is immutable.'
                properties:
                  fromParent:
                    description: FromParent is the namespace's present parent; empty
                      for a root.
                    maxLength: 63
                    type: string
                  repeat:
                    description: |-
                      Repeat is how often the namespace has already been claimed from that parent by this one.
                      It tells a new move from an old manifest that is applied again.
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
                  DeletionPolicy is Delete when omitted. With Retain, deleting the anchor leaves a full child of the same
                  parent; setting it needs the right to create namespaces.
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
                    value:
                      description: Value is what it is set to.
                      type: string
                  required:
                  - key
                  - value
                  type: object
                type: array
            type: object
          status:
            default:
              observedGeneration: -1
            description: The default keeps GitOps tools from taking an anchor that
              nothing has seen yet for a finished one.
            properties:
              conditions:
                description: Conditions hold Ready, which is true once the namespace
                  has all that it inherits.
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
              namespaceDetached:
                description: NamespaceDetached is true once this anchor's namespace
                  has stopped being its subnamespace. It will not be created again.
                type: boolean
              namespaceLost:
                description: NamespaceLost is true while the state is Missing because
                  this anchor's namespace was deleted. It will be created again.
                type: boolean
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              status:
                description: State is Ok, Missing (no such namespace), Conflict (it
                  is not this anchor's) or Forbidden (an unmanaged name).
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'spec.claim is immutable: create another anchor to make another
            claim'
          rule: 'has(self.spec) && has(self.spec.claim) ? has(oldSelf.spec) && has(oldSelf.spec.claim)
            && self.spec.claim == oldSelf.spec.claim : !(has(oldSelf.spec) && has(oldSelf.spec.claim))'
    served: true
    storage: true
    subresources:
      status: {}
