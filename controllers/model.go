package controllers

import (
	"context"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
)

func (o *operator) watchModels(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		For(&v1alpha1.UniRVQAModel{}).
		Owns(&batchv1.Job{}).
		Watches(&corev1.Pod{}, jobOwner("import")).
		WithOptions(o.controllerOptions()).
		Complete(reconcile.AsReconciler(o.client, reconciler[*v1alpha1.UniRVQAModel]{
			operator: o,
			steps: func(ctx context.Context, m *v1alpha1.UniRVQAModel) error {
				if m.Suspended() {
					return nil
				}
				return deny(m, v1alpha1.ConditionReady, o.importModel(ctx, m))
			},
			// A model is the first to notice a lost store. The change of its
			// status wakes all that depends on it.
			recheck: func(*v1alpha1.UniRVQAModel) time.Duration { return o.ticks(pollStore) },
		}))
}

func (o *operator) importModel(ctx context.Context, m *v1alpha1.UniRVQAModel) error {
	store, err := o.storeIn(ctx, m.Namespace)
	if err != nil {
		return err
	}
	inputs, done := importInputs(m), false
	if b := m.Status.Bundle; b != nil && b.Inputs == inputs {
		if done, err = stored(ctx, store, b.Digest); err != nil {
			return err
		}
	}
	if done {
		err = o.pruneJobs(ctx, m, "import", func(job *batchv1.Job) bool { return job.Annotations[inputsAnnotation] == inputs })
	} else {
		err = o.runImport(ctx, m, task{
			owner: m, store: store, job: o.Settings.ImportJob(m),
			reason: v1alpha1.ReasonImporting, doing: "importing",
			inputs: inputs, terms: []any{inputs, m.Spec.Import},
		})
	}
	if err != nil {
		return err
	}
	b := m.Status.Bundle
	setCondition(m, v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonSucceeded,
		fmt.Sprintf("imported %d MiB as %.19s", (b.Size+1<<20-1)>>20, b.Digest))
	return nil
}

// importInputs identifies what to import. A source or a part can change
// unseen, so a request to reconcile reads it again; a preset cannot.
func importInputs(m *v1alpha1.UniRVQAModel) string {
	switch {
	case m.Spec.Source != nil:
		return workload.Fingerprint(m.Spec.Source, m.Spec.Precision, m.Status.LastHandledReconcileAt)
	case m.Spec.Parts != nil:
		return workload.Fingerprint(m.Spec.Preset, m.Spec.Parts, m.Spec.Precision, m.Status.LastHandledReconcileAt)
	}
	return workload.Fingerprint(m.Spec.Preset, m.Spec.Precision)
}

func (o *operator) runImport(ctx context.Context, m *v1alpha1.UniRVQAModel, t task) error {
	if files := m.Spec.Source.Files(); files != nil {
		if _, _, err := o.locate(ctx, m.Namespace, workload.ModelSource, files); err != nil {
			return err
		}
	}
	result, inputs, err := o.run(ctx, t)
	if err != nil {
		return err
	}
	r := result.Import
	m.Status.Bundle = &v1alpha1.Bundle{
		Digest: r.Tree, Encoders: v1alpha1.Encoders{Retriever: r.Retriever, Linker: r.Linker},
		Architecture: r.Architecture, Precision: r.Precision, Size: r.Bytes, Revision: r.Revision,
		Inputs: inputs, ImportedAt: metav1.Now(),
	}
	return nil
}

// bundleOf returns a model's last bundle, if it has one, and a setback if that
// is not what the model's spec asks for.
func (o *operator) bundleOf(ctx context.Context, namespace, name string) (*v1alpha1.Bundle, error) {
	var m v1alpha1.UniRVQAModel
	if err := o.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &m); err != nil {
		return nil, missing(err, "UniRVQAModel", name)
	}
	ready := condition(&m, v1alpha1.ConditionReady)
	settled := ready != nil && ready.Status == metav1.ConditionTrue && m.Status.Bundle != nil && m.Status.Bundle.Inputs == importInputs(&m)
	if settled || m.Suspended() && m.Status.Bundle != nil {
		return m.Status.Bundle, nil
	}
	return m.Status.Bundle, awaited("UniRVQAModel", &m)
}
