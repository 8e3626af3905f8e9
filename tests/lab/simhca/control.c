// SPDX-License-Identifier: GPL-2.0
/* The module's parameters, by which a test adds, sets, detaches and removes adapters. */
#include "simhca.h"

#define CLASS_INFINIBAND 0x0207

static int set_pkeys(struct function *f, char *list)
{
	char *key;

	for (f->pkey_count = 0; (key = strsep(&list, ",")); f->pkey_count++)
		if (f->pkey_count == MAX_PKEYS || kstrtou16(key, 16, &f->pkeys[f->pkey_count]))
			return -EINVAL;
	return 0;
}

/* "ADDRESS set KEY=VALUE" */
static int set(struct function *f, const char *key, char *value)
{
	const struct {
		const char *key;
		unsigned int *number;
	} numbers[] = {
		{ "switchdev", &f->switchdev }, { "multiport", &f->multiport }, { "lag_fails", &f->lag_fails },
		{ "hung", &f->hung }, { "fatal", &f->fatal }, { "register_ms", &f->register_ms },
		{ "inactive_ms", &f->inactive_ms }, { "no_ipoib", &f->no_ipoib },
	};
	int err = -EINVAL, i;

	/* These two are fixed when the device is made. */
	if (f->hca && (!strcmp(key, "pkeys") || !strcmp(key, "switchdev")))
		return -EBUSY;
	if (!strcmp(key, "pkeys"))
		return set_pkeys(f, value);
	if (!strcmp(key, "vpd")) {
		function_set_vpd(f, value);
		return 0;
	}
	if (!strcmp(key, "smi")) {
		const char *name = strsep(&value, ":");
		unsigned int ports;

		return !value || kstrtouint(value, 10, &ports) ? -EINVAL : hca_add_smi(f, name, ports);
	}
	if (!strcmp(key, "link")) {
		hca_set_link(f, !strcmp(value, "down"));
		return 0;
	}
	for (i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!strcmp(key, numbers[i].key))
			err = kstrtouint(value, 10, numbers[i].number);
	if (f->hca)
		hca_add_netdevs(f, true);
	wake_up_all(&firmware);
	lag_update();
	return err;
}

static void set_links(struct function *f, char *links)
{
	char *link;

	for (f->link_count = 0; f->link_count < MAX_CARD_LINKS && (link = strsep(&links, "+")); f->link_count++) {
		f->links[f->link_count].ethernet = str_has_prefix(link, "eth");
		f->links[f->link_count].down = strstr(link, "-down");
	}
}

static int add(const char *line, const struct kernel_param *param)
{
	char links[24], board[64], name[IB_DEVICE_NAME_MAX], physfn[24], key[16], value[64];
	struct function *f = function_at(line);
	int fields, node, err = 0;
	u8 secondary;
	u16 class;
	u64 guid;

	if (sscanf(line, "%*s set %15[^=]=%63s", key, value) == 2)
		return f ? set(f, key, value) : -ENODEV;
	if (sscanf(line, "%*s numa %d", &node) == 1)
		return function_set_numa_node(line, node);
	if (sscanf(line, "%*s bridge %hhx", &secondary) == 1)
		return f ? 0 : function_add_bridge(line, secondary);
	if (sscanf(line, "%*s %*s class=%hx", &class) == 1)
		return f ? -EEXIST : function_add(line, class) ? 0 : -EINVAL;
	fields = sscanf(line, "%*s %*s %23s %63s %llx %63s %23s", links, board, &guid, name, physfn);
	if (fields != 1 && fields < 4)
		return -EINVAL;
	if (f && f->hca)
		return -EEXIST;
	f = f ?: function_add(line, str_has_prefix(links, "eth") ? PCI_CLASS_NETWORK_ETHERNET : CLASS_INFINIBAND);
	if (!f)
		return -EINVAL;
	if (fields == 5)
		err = function_link_to_physfn(f, function_at(physfn));
	if (err || fields == 1)
		return err;

	set_links(f, links);
	strscpy(f->board_id, board, sizeof(f->board_id));
	strscpy(f->name, name, sizeof(f->name));
	f->guid = guid;
	f->wants_hca = true;
	return lag_attach(f);
}

static int detach(const char *address, const struct kernel_param *param)
{
	struct function *f = function_at(address);

	if (!f)
		return -ENODEV;
	f->wants_hca = false;
	hca_detach(f);
	return 0;
}

static void destroy(struct function *f)
{
	hca_detach(f);
	hca_remove_netdevs(f, true);
	function_remove(f);
}

static int remove(const char *address, const struct kernel_param *param)
{
	struct function *f = function_at(address), *other;

	if (!f)
		return -ENODEV;
	list_for_each_entry(other, &functions, node)
		if (other->physfn == f)
			return -EBUSY;
	if (f->pdev->subordinate && !list_empty(&f->pdev->subordinate->devices))
		return -EBUSY;
	destroy(f);
	return 0;
}

module_param_call(add, add, NULL, NULL, 0200);
module_param_call(detach, detach, NULL, NULL, 0200);
module_param_call(remove, remove, NULL, NULL, 0200);
module_param(vpd_reads, uint, 0644);

static int __init simhca_init(void)
{
	return function_drivers_register() ?: lag_init();
}
module_init(simhca_init);

static void __exit simhca_exit(void)
{
	struct function *f, *next;

	lag_exit();
	list_for_each_entry_safe(f, next, &functions, node)
		if (f->physfn)
			destroy(f);
	/* The newest come first, so a bridge goes after what is behind it. */
	list_for_each_entry_safe(f, next, &functions, node)
		destroy(f);
	function_drivers_unregister();
}
module_exit(simhca_exit);

MODULE_DESCRIPTION("Simulated RDMA adapters on synthetic PCI buses");
MODULE_LICENSE("GPL");
