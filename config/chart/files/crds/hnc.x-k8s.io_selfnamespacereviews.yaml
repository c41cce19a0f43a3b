---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: selfnamespacereviews.hnc.x-k8s.io
spec:
  group: hnc.x-k8s.io
  names:
    kind: SelfNamespaceReview
    listKind: SelfNamespaceReviewList
    plural: selfnamespacereviews
    singular: selfnamespacereview
  scope: Cluster
  versions:
  - name: v1alpha2
    schema:
      openAPIV3Schema:
        description: |-
          SelfNamespaceReview tells a user which namespaces she may get. Every signed-in user may create one, but only as a dry run:
          the answer is in the status of the object that comes back, and nothing is stored.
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
            description: SelfNamespaceReviewSpec is the question. An empty one asks
              for all the user's namespaces.
            properties:
              budgets:
                description: Budgets also asks for the hierarchical quotas that apply
                  to the namespaces in the answer.
                type: boolean
              continue:
                description: Continue is the status.continue of the previous answer,
                  and asks for the next page.
                type: string
              hierarchy:
                description: Hierarchy also asks for each namespace's children and
                  conditions.
                type: boolean
              labelSelector:
                description: LabelSelector limits the answer to the namespaces whose
                  labels match, as in env=prod.
                type: string
              names:
                description: Names limits the answer to these namespaces. You can
                  name at most 250.
                items:
                  type: string
                type: array
              subtree:
                description: Subtree limits the answer to this namespace and those
                  below it. You must be allowed to get it. It cannot be combined with
                  names.
                type: string
            type: object
          status:
            description: There is no status subresource, because the API server would
              then drop the answer.
            properties:
              budgets:
                description: |-
                  Budgets are the hierarchical quotas that apply to the namespaces on this page, with an ancestor's first.
                  A namespace counts only if the user may list hierarchical quotas in it.
                items:
                  description: Budget is a hierarchical quota, with the total of its
                    subtree. It does not say which namespace uses how much.
                  properties:
                    hard:
                      additionalProperties:
                        description: 'Quantity is an amount as it was typed: 2.5,
                          "2.5", 2500m or 1Gi.'
                        x-kubernetes-preserve-unknown-fields: true
                      description: Hard is the limit for each resource. It takes the
                        same resource names as a ResourceQuota.
                      type: object
                    name:
                      description: Name is the quota's name.
                      type: string
                    namespace:
                      description: Namespace is the namespace that the quota is in.
                      type: string
                    scopeSelector:
                      description: ScopeSelector narrows the quota to the objects
                        that match all its expressions.
                      properties:
                        matchExpressions:
                          description: A list of scope selector requirements by scope
                            of the resources.
                          items:
                            description: |-
                              A scoped-resource selector requirement is a selector that contains values, a scope name, and an operator
                              that relates the scope name and values.
                            properties:
                              operator:
                                description: |-
                                  Represents a scope's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists, DoesNotExist.
                                type: string
                              scopeName:
                                description: The name of the scope that the selector
                                  applies to.
                                type: string
                              values:
                                description: |-
                                  An array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty.
                                  This array is replaced during a strategic merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - operator
                            - scopeName
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                      x-kubernetes-map-type: atomic
                    scopes:
                      description: Scopes narrow the quota to the objects that match
                        all of them.
                      items:
                        description: A ResourceQuotaScope defines a filter that must
                          match each object tracked by a quota
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    used:
                      additionalProperties:
                        description: 'Quantity is an amount as it was typed: 2.5,
                          "2.5", 2500m or 1Gi.'
                        x-kubernetes-preserve-unknown-fields: true
                      description: Used is the subtree's total for each limited resource.
                      type: object
                  required:
                  - name
                  - namespace
                  type: object
                type: array
              continue:
                description: Continue is set if there is another page. There can be
                  one even if this page is empty.
                type: string
              namespaces:
                description: Namespaces are sorted by name within a page, but not
                  across pages.
                items:
                  description: ReviewedNamespace is a namespace that the user may
                    get.
                  properties:
                    creationTimestamp:
                      description: CreationTimestamp is when the namespace was created.
                      format: date-time
                      type: string
                    deletionProtection:
                      description: DeletionProtection is true if the namespace's HierarchyConfiguration
                        protects it from deletion.
                      type: boolean
                    expiresAt:
                      description: ExpiresAt is when the manager will delete the namespace's
                        anchor, if that has a lifetime.
                      format: date-time
                      type: string
                    hierarchy:
                      description: |-
                        Hierarchy is set for a managed namespace, if it was asked for. It is left out if it has content and the user may not get
                        the HierarchyConfiguration.
                      properties:
                        children:
                          description: Children are the names of the namespace's children,
                            sorted.
                          items:
                            type: string
                          type: array
                        conditions:
                          description: Conditions are the HierarchyConfiguration's.
                          items:
                            description: Condition contains details for one aspect
                              of the current state of this API Resource.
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
                                description: status of the condition, one of True,
                                  False, Unknown.
                                enum:
                                - "True"
                                - "False"
                                - Unknown
                                type: string
                              type:
                                description: type of condition in CamelCase or in
                                  foo.example.com/CamelCase.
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
                      type: object
                    labels:
                      additionalProperties:
                        type: string
                      description: Labels are the labels of the Namespace object.
                      type: object
                    name:
                      description: Name is the namespace's name.
                      type: string
                    parent:
                      description: Parent is the name of the namespace's parent. It
                        is empty for a root.
                      type: string
                    ready:
                      description: Ready is true if the namespace has everything that
                        it inherits.
                      type: boolean
                    reason:
                      description: Reason says why the namespace is ready or not,
                        in the words of an anchor's Ready condition.
                      type: string
                    subnamespace:
                      description: Subnamespace is true if the namespace belongs to
                        an anchor in its parent.
                      type: boolean
                  required:
                  - creationTimestamp
                  - name
                  - ready
                  - reason
                  - subnamespace
                  type: object
                type: array
            required:
            - namespaces
            type: object
        type: object
    served: true
    storage: true
