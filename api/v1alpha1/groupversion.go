// Package v1alpha1 defines the three kinds of the unirvqa.io API group:
// UniRVQAModel, KnowledgeBase and Endpoint. All defaults and validation are in
// the CRDs' schemas; there is no webhook. The schemas admit nothing that the
// types cannot decode, since one such object would stop every watch.
//
// +kubebuilder:object:generate=true
// +groupName=unirvqa.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go tool controller-gen object crd:allowDangerousTypes=true paths=. output:crd:dir=../../config/crd/bases

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "unirvqa.io", Version: "v1alpha1"}

// AddToScheme registers the kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&UniRVQAModel{}, &UniRVQAModelList{},
		&KnowledgeBase{}, &KnowledgeBaseList{},
		&Endpoint{}, &EndpointList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
