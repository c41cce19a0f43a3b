package cli

import (
	"context"

	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/survey"
)

// feature is how something beside the tree takes part in describe, explain and previews. Any field can be nil.
type feature struct {
	// prepare runs once the snapshot covers its namespaces, and before objects are read. It may add Suppliers,
	// have their kinds Considered, and set Settings.LabelSource.
	prepare func(ctx context.Context, s *session, now *survey.Snapshot) error
	// describe adds to describe, and to explain for a whole namespace.
	describe func(ctx context.Context, s *session, namespace string) ([]section, error)
	// preview adds to the report of a dry run.
	preview func(ctx context.Context, s *session, now *survey.Snapshot, change preview.Change) ([]section, error)
}

func features() []feature {
	return []feature{quotaFeature(), addonFeature()}
}

func (s *session) prepareFeatures(ctx context.Context, now *survey.Snapshot) error {
	for _, f := range features() {
		if f.prepare == nil {
			continue
		}
		if err := f.prepare(ctx, s, now); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) describeFeatures(ctx context.Context, namespace string) ([]section, error) {
	return collectSections(func(f feature) ([]section, error) {
		if f.describe == nil {
			return nil, nil
		}
		return f.describe(ctx, s, namespace)
	})
}

func (s *session) previewFeatures(ctx context.Context, now *survey.Snapshot, change preview.Change) ([]section, error) {
	return collectSections(func(f feature) ([]section, error) {
		if f.preview == nil {
			return nil, nil
		}
		return f.preview(ctx, s, now, change)
	})
}

func collectSections(ask func(feature) ([]section, error)) ([]section, error) {
	var all []section
	for _, f := range features() {
		sections, err := ask(f)
		if err != nil {
			return nil, err
		}
		all = append(all, sections...)
	}
	return all, nil
}
