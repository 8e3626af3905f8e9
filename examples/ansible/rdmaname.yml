# Installs rdmaname and puts 50-site.rules, from this folder, in force. Run it on nodes that are drained:
#
#   ansible-playbook -i INVENTORY rdmaname.yml
#
# The package must be in a repository that the nodes use, or be installed already.
- name: Give the RDMA devices stable names
  hosts: all
  become: true
  any_errors_fatal: true
  gather_subset: [pkg_mgr, '!all', '!min']
  tasks:
    - name: Install rdmaname, which renames nothing
      ansible.builtin.package:
        name: rdmaname

    # A file that reached /etc would be put in force by the next boot, even if this play failed.
    - name: Try the rules on this node's hardware before they are installed
      ansible.builtin.copy:
        src: 50-site.rules
        dest: /run/rdmaname-trial/
        mode: "0644"
      changed_when: false
      check_mode: false

    - name: Stop if they have a mistake, or ask for an adapter that is not there
      ansible.builtin.command: rdmaname plan --strict --json --rules /run/rdmaname-trial/50-site.rules
      register: plan
      changed_when: false
      check_mode: false

    - name: Install the rules
      ansible.builtin.copy:
        src: 50-site.rules
        dest: /etc/rdmaname/rules.d/
        mode: "0644"

    - name: Rename the devices
      ansible.builtin.command: rdmaname apply
      when: (plan.stdout | from_json).changed or (plan.stdout | from_json).rules_changed
      changed_when: true

    - name: Start the service
      ansible.builtin.systemd:
        name: rdmaname.service
        enabled: true
        state: started

    - name: Check that the names hold
      ansible.builtin.shell: rdmaname wait && rdmaname verify
      changed_when: false
