{{- /* It judges only an annotation that is new or changed, so a Secret that was stored earlier can still be edited.
It ignores errors, because the manager ignores a wrong annotation too. */}}
{{- $sets := `object.metadata.?annotations[?'hnc.x-k8s.io/image-pull-secret'].hasValue() && (oldObject == null ||
object.metadata.?annotations[?'hnc.x-k8s.io/image-pull-secret'] != oldObject.metadata.?annotations[?'hnc.x-k8s.io/image-pull-secret'])` }}
{{- $misspells := `['labels', 'annotations'].exists(section, dyn(object.metadata)[?section].orValue({}).exists(key,
key.matches('(?i)hnc[.].*/(image.?)?pull.?secrets?$') && (section == 'labels' || key != 'hnc.x-k8s.io/image-pull-secret') &&
(oldObject == null || !dyn(oldObject.metadata)[?section][?key].hasValue())))` }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-pull-secrets
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  failurePolicy: Ignore
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
    - apiGroups: [""]
      apiVersions: ["*"]
      resources: [secrets]
      operations: [CREATE, UPDATE]
      scope: Namespaced
    {{- include "espalier.managedOnly" . | nindent 4 }}
    {{- /* It spares each copy an evaluation. */}}
    objectSelector:
      matchExpressions:
      - {key: hnc.x-k8s.io/inherited-from, operator: DoesNotExist}
  matchConditions:
  - name: sets-the-annotation-or-misspells-it
    expression: >-
      {{- print $sets " ||\n" $misspells | nindent 6 }}
  validations:
  - expression: >-
      {{- print "!" $misspells | nindent 6 }}
    reason: Forbidden
    message: a pull secret is marked by the annotation hnc.x-k8s.io/image-pull-secret; a label or another spelling would do nothing
  - expression: object.metadata.?annotations[?'hnc.x-k8s.io/image-pull-secret'].orValue('') in ['true', 'false']
    reason: Forbidden
    message: the annotation hnc.x-k8s.io/image-pull-secret is a switch; write "true" or "false"
  - expression: object.?type.orValue('') in ['kubernetes.io/dockerconfigjson', 'kubernetes.io/dockercfg']
    reason: Forbidden
    message: >-
      the annotation hnc.x-k8s.io/image-pull-secret is only for a Secret of the type kubernetes.io/dockerconfigjson or kubernetes.io/dockercfg;
      leave it out, or make the Secret with kubectl create secret docker-registry
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-pull-secrets
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  policyName: hnc-pull-secrets
  validationActions: [Deny]
