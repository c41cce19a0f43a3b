# A chart can read only its own folder, so it gets a copy of each shipped add-on.
.PHONY: generate-addons
generate-manifests: generate-addons
generate-addons:
	rm -rf config/chart/files/addons
	cp -R config/addons config/chart/files/addons
