package app

import addoncontroller "github.com/espalier-k8s/espalier/internal/controller/addon"

// addAddons adds what places add-ons, reports on them and admits them.
func (a *assembly) addAddons() error {
	registry, err := addoncontroller.NewRegistry(a.view, a.scheduler)
	if err != nil {
		return err
	}
	a.everywhere = append(a.everywhere, registry)
	a.controllers = append(a.controllers, addoncontroller.New(registry, a.scheduler))
	a.suppliers = append(a.suppliers, addoncontroller.NewSupplier(registry))
	if a.admission != nil {
		a.admission.ServeAddons(registry)
	}
	return nil
}
