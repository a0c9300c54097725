# The recipe for all three systems. build.py sets the variables and supplies the wheels and icons.
name: PoissCal
version: "{{ environ['POISSCAL_VERSION'] }}"
company: PoissCal
reverse_domain_identifier: org.poisscal  # [osx]
installer_type: pkg  # [osx]
license_file: LICENSE.txt
icon_image: poisscal.png  # [win]
conclusion_text: "PoissCal is installed. To check this installation, run its qualification."

environment: '{{ environ["POISSCAL_PREFIX"] }}'
channels:
  - conda-forge
exclude:
  - r-data.table
  - r-dreamerr
  - r-emmeans
  - r-fixest
  - r-gee
  - r-sandwich
  - r-stringmagic
  # R depends on compilers only to build further packages.
{% for package in "binutils_impl_linux-64 binutils_linux-64 gcc_impl_linux-64 gcc_linux-64 gfortran_impl_linux-64
                   gxx_impl_linux-64 gxx_linux-64 kernel-headers_linux-64 libgcc-devel_linux-64 libsanitizer
                   libstdcxx-devel_linux-64 sysroot_linux-64".split() %}
  - {{ package }}  # [linux64]
{% endfor %}

# A folder that needs no administrator. Many Windows profiles have a space, which R allows there but not elsewhere.
default_prefix: '%LOCALAPPDATA%\PoissCal'  # [win]
default_prefix_domain_user: '%LOCALAPPDATA%\PoissCal'  # [win]
check_path_spaces: false  # [win]

initialize_conda: false
register_envs: false
register_python: false
menu_packages: []  # finish.py makes the one shortcut

extra_files:
  - poisscal.json: Menu/poisscal.json
  - poisscal.png: Menu/poisscal.png  # [linux]
  - poisscal.icns: Menu/poisscal.icns  # [osx]
  - poisscal.ico: Menu/poisscal.ico  # [win]
  - finish.py: pkgs/finish.py
  - windows_start.py: pkgs/windows_start.py  # [win]
{% for wheel in environ["POISSCAL_WHEELS"].split() %}
  - {{ wheel }}: pkgs/{{ wheel }}
{% endfor %}
post_install: post_install.sh  # [unix]
post_install: post_install.bat  # [win]
