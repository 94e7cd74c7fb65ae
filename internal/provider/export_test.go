package provider

// ShippedDefault returns the default that is written down for a service.
func ShippedDefault(id string) string { return shippedDefault(id) }
